test_that("doubles arrive with every digit, also -Inf and NA", {
  new_project()
  x <- scores()
  x[1:4, 1] <- c(-Inf, NA, -0.1 - 0.2, -5e-324)
  expect_identical(stored(upload(x, missing = "allow"))$values, unname(x))
  expect_invalid(upload(x), "row 2")
})

test_that("one row, one model and one tag keep their shapes", {
  new_project()
  x <- scores(1)
  row <- upload(x, subjects = "only", tags = "[1]", trained_on = "t")
  expect_identical(stored(row)$values, unname(x))
  expect_identical(c(stored(row)$subjects, row$tags), c("only", "[1]"))
  expect_identical(sl_fit(upload(scores()), models = "b", tags = "one")$weights, c(b = 1))
})

test_that("factors, dates and times arrive as their labels", {
  new_project()
  x <- data.frame(scores(3), who = factor(c(30, 10, 20)), day = as.Date("2026-01-05") + 0:2)
  made <- as.POSIXct("2026-01-01 09:30:00.1", tz = "Asia/Tokyo") + 0:2
  got <- stored(upload(
    x, unit = "observation", subjects = "who", observations = c(1e5, 2e5, 123456789012),
    targets = "day", origins = made, attributes = list(arm = factor(c("z", "y", "z")))
  ))
  expect_identical(got$subjects, c("30", "10", "20"))
  expect_identical(got$observations, c("100000", "200000", "123456789012"))
  expect_identical(got$targets, c("2026-01-05", "2026-01-06", "2026-01-07"))
  expect_match(got$origins[1], "^2026-01-01T00:30:00.10*$")
  expect_identical(got$attributes$arm, c("z", "y", "z"))
})

test_that("row names are ids, unless they only count", {
  new_project()
  expect_identical(stored(upload(as.data.frame(scores(3))))$subjects, c("s1", "s2", "s3"))
  automatic <- data.frame(scores(), row.names = NULL)
  expect_warning(upload(automatic), class = "stackledger_no_ids")
  expect_warning(upload(scores(prefix = "")), class = "stackledger_no_ids")
  expect_true(upload(automatic[c(2, 5, 9), ], dry_run = TRUE)$row_numbers)
})

test_that("odd names survive, in the C locale too", {
  new_project()
  models <- c("2 cmt/oral", "mod\u00e8le \"\u03b1\"", iconv("\u00e9", "UTF-8", "latin1"))
  x <- scores(prefix = "\u60a3/", models = models)
  fit <- sl_fit(upload(x, name = models[2]), models = models[2:3])
  expect_setequal(names(fit$weights), models[2:3])
  locale <- Sys.getlocale("LC_CTYPE")
  on.exit(Sys.setlocale("LC_CTYPE", locale))
  Sys.setlocale("LC_CTYPE", "C")
  Encoding(colnames(x)[2]) <- "unknown"
  again <- upload(x - 1, cohort = colnames(x)[2])
  expect_identical(c(again$models, again$cohort), models[c(1:3, 2)])
  expect_identical(stored(again)$subjects, rownames(x))
})

test_that("no mistake in an argument is dropped", {
  new_project()
  x <- scores()
  expect_invalid(upload(x, cohrot = "A"), "cohrot")
  expect_invalid(upload(x, subjcts = rownames(x)), "subjcts")
  expect_invalid(upload(x, subjects = list()$typo), "`subjects` is NULL")
  expect_invalid(upload(x, cohort = c("A", "B")), "cohort")
  expect_invalid(upload(x, "A"), "Name each option")
  expect_invalid(upload(x, subjects = 1:15), "15 values for 30 rows")
  expect_invalid(upload(x, subjects = rev(rownames(x))), "another order")
  expect_invalid(upload(x, row_weights = rev(-x[, 1])), "another order")
  expect_invalid(upload(x, role = "test", trained_on = factor("s3")), "s3")
  expect_invalid(upload(data.frame(x, d = NA)), "'d'")
  expect_invalid(sl_fit(upload(x), prior = NA), "`prior` is NA")
  expect_invalid(sl_fit(upload(x), priro = 2), "priro")
  expect_invalid(sl_lookup("pk", asof = "2026-01-01"), "asof")
})

test_that("files, offsets and a matrix without column names are taken", {
  new_project()
  x <- scores()
  write.csv(x, path <- tempfile(fileext = ".csv"))
  expect_identical(upload(path)$id, upload(x)$id)
  shifted <- upload(unname(x), models = c("p", "q", "r"), subjects = 101:130,
                    offsets = list(q = -(1:30) / 7))
  expect_equal(stored(shifted)$values[, 2], unname(x[, 2]) - (1:30) / 7)
})

test_that("class probabilities are matched by class", {
  new_project()
  p <- runif(20)
  models <- list(a = cbind(no = 1 - p, yes = p), b = data.frame(yes = p / 2, no = 1 - p / 2))
  got <- stored(upload(
    models, scale = "probabilities", y = factor(rep(c("yes", "no"), 10)), subjects = 101:120
  ))
  expect_identical(got$values[[1]][, got$classes == "yes"], c(p[1], p[1] / 2))
  only_no <- lapply(models, function(x) x[, "no", drop = FALSE])
  got <- stored(upload(only_no, scale = "probabilities", y = got$y, subjects = 201:220))
  expect_equal(got$values[[1]][, got$classes == "yes"], c(p[1], p[1] / 2))
})
