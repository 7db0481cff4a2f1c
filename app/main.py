from stackledger.server import create_app

app = create_app()
