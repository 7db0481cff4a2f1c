library(testthat)
library(stackledger)

test_check("stackledger")
