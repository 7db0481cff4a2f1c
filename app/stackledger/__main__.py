from stackledger.cli import main

main()
