log_lik <- function(centre, n_draws = 500, y = setNames(c(qnorm(1:19 / 20), 14), letters[1:20])) {
  means <- rnorm(n_draws, centre, 0.3)
  sapply(y, dnorm, means, 1, log = TRUE)
}

loo_of <- function(draws) suppressWarnings(loo::loo(draws, r_eff = 1))

test_that("loo results are matched by row, and bring their Pareto k", {
  new_project()
  a <- loo_of(log_lik(0))
  b <- loo_of(log_lik(0.5)[, 20:1])
  matrix <- sl_upload(list(a = a, b = b), role = "stacking")
  elpd <- cbind(a$pointwise[, "elpd_loo"], rev(b$pointwise[, "elpd_loo"]))
  expect_identical(stored(matrix)$values, unname(elpd))
  expect_identical(stored(matrix)$observations, letters[1:20])
  expect_identical(matrix$scheme, "psis_loo")
  k <- round(max(loo::pareto_k_values(b)), 3)
  expect_mapequal(matrix$provenance$pareto_k$b, list(
    max = k, threshold = 0.629, n_above = length(loo::pareto_k_ids(b)), worst = list(t = k)
  ))
  expect_output(print(matrix), "Rows of b with a high Pareto k: 1")
  weights <- as.numeric(loo::stacking_weights(elpd))
  expect_equal(unname(sl_fit(matrix)$weights), weights, tolerance = 1e-2)
})

test_that("kfold results are read, and results that do not go together are refused", {
  new_project()
  folds <- function(x) structure(list(pointwise = cbind(elpd_kfold = x)), class = c("kfold", "loo"))
  x <- scores()
  pair <- function(a, b) sl_upload(list(a = a, b = b), role = "stacking")
  expect_identical(pair(folds(x[, 1]), folds(x[, 2]))$scheme, "kfold")
  expect_invalid(pair(folds(x[, 1]), folds(x[-1, 2])), "a has 30, b has 29")
  expect_invalid(pair(folds(x[-2, 1]), folds(x[-1, 2])), "only one has 's1'")
  hashed <- function(j) structure(folds(unname(x[, j])), yhash = j)
  expect_invalid(pair(hashed(1), hashed(2)), "yhash")
  expect_invalid(pair(folds(x[, 1]), suppressWarnings(loo::waic(log_lik(0)))), "waic")
})

test_that("draws are draws x rows or iterations x chains x rows, in any number", {
  new_project()
  a <- log_lik(0)
  b <- log_lik(0.5, 1000)
  chains <- array(b[, 20:1], c(250, 4, 20), list(NULL, NULL, letters[20:1]))
  send <- function(...) {
    upload(list(...), unit = "observation", scale = "log_likelihood_draws", reduce = "psis")
  }
  got <- stored(send(a = a, b = chains))
  expect_equal(got$values, unname(cbind(loo_of(a)$pointwise[, 1], loo_of(b)$pointwise[, 1])))
  expect_identical(got$observations, letters[1:20])
  colnames(a) <- sprintf("log_lik[%d]", 1:20)
  expect_warning(send(a = a, b = a - 1), class = "stackledger_no_ids")
  expect_invalid(send(a = cbind(a, lp__ = 0)), "Select one variable")
  expect_invalid(send(a = replace(a, 500, NA)), "NA")
})
