# Answers with each status in turn, and counts the requests.
sent_until <- function(statuses, call, code = "unavailable") {
  count <- 0
  answer <- function(req) {
    status <- statuses[count <<- count + 1]
    body <- if (status == 200) list(id = "x") else list(code = code, detail = "No", status = status)
    httr2::response_json(status, body = body)
  }
  outcome <- httr2::with_mocked_responses(answer, tryCatch(call, stackledger_error = identity))
  list(count, class(outcome)[1])
}

test_that("only what is safe to repeat is sent again", {
  service <- sl_service("http://stackledger.invalid", retries = 1)
  fit <- function() sl_fit("m", service = service)
  move <- function() sl_set_alias("pk", "champion", 1, service = service)
  expect_equal(sent_until(c(503, 200), fit()), list(2, "stackledger_fit"))
  expect_equal(sent_until(c(503, 503, 200), fit()), list(2, "stackledger_unavailable"))
  expect_equal(sent_until(c(409, 200), fit(), "new-rule"), list(1, "stackledger_new_rule"))
  expect_equal(sent_until(c(504, 200), move()), list(1, "stackledger_outcome_unknown"))
  expect_equal(sent_until(c(503, 200), move(), "busy"), list(2, "stackledger_result"))
})

test_that("the token is sent, and never shown", {
  new_project()
  expect_error(sl_lookup("pk", service = sl_service(token = "")),
               class = "stackledger_unauthenticated")
  service <- sl_service(token = "secret")
  expect_no_match(capture.output(print(service), str(service)), "secret")
  expect_invalid(sl_service("http://me:secret@stackledger.invalid"), "no credentials")
})
