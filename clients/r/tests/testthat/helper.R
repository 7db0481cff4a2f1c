# `make test-r` starts a service for these tests. They never write to anyone's own.
new_project <- function() {
  skip_if_not(nzchar(Sys.getenv("STACKLEDGER_TEST_R")), "no service to test against")
  name <- basename(tempfile("r"))
  sl_request("POST", "projects", list(name = name))
  Sys.setenv(STACKLEDGER_PROJECT = name)
  set.seed(1)
}

scores <- function(n = 30, prefix = "s", models = c("a", "b", "c")) {
  cells <- -rnorm(n)^2 - rgamma(n * length(models), 2, 2.5)
  matrix(cells, n, dimnames = list(paste0(prefix, seq_len(n)), models))
}

upload <- function(data, ..., role = "stacking", unit = "subject", scale = "log_density") {
  sl_upload(data, role = role, unit = unit, scale = scale, ...)
}

stored <- function(matrix) sl_request("GET", c("matrices", matrix$id, "values"))

fixed <- function(scale, weights = c(a = 0.25, b = 0.75), ...) {
  sl_fit(method = "fixed", weights = weights, unit = "observation", scale = scale, ...)
}

expect_invalid <- function(call, text) {
  expect_error(call, text, class = "stackledger_invalid_input")
}
