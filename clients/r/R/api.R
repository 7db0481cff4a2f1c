# Fits, analyses, evaluations and the registry.

result <- function(answer, kind = NULL) {
  structure(answer, class = paste0("stackledger_", c(kind, "result")))
}

sl_fit <- function(matrix, ..., service = sl_service()) {
  options <- with_reason(options_of(...), "spend", "test_sets", ids_of)
  body <- if (missing(matrix)) {
    with_defaults(options, list(project = service$project))
  } else {
    c(list(matrix_id = id_of(matrix)), options)
  }
  result(record(service, "fits", body), "fit")
}

sl_evaluate <- function(fit, test, ..., service = sl_service()) {
  body <- options_of(fit_id = id_of(fit), matrix_ids = ids_of(test), ...)
  if (!is.null(body[["against_fits"]])) body$against_fits <- ids_of(body$against_fits)
  result(record(service, "evaluations", body), "evaluation")
}

sl_challenge <- function(fit, against, test, ..., service = sl_service()) {
  body <- options_of(
    fit_id = id_of(fit), against_fit_id = id_of(against), matrix_id = id_of(test), ...
  )
  result(record(service, "challenges", body))
}

record <- function(service, path, body) post(service, path, shaped(with_provenance(body, service)))

sl_distinct <- function(matrix, from, reason, service = sl_service()) {
  body <- list(from = ids_of(from), reason = unname(reason))
  result(post(service, list("matrices", id_of(matrix), "distinct"), body), "matrix")
}

sl_analyse <- function(fit, kind, ..., wait = TRUE, service = sl_service()) {
  body <- shaped(options_of(kind = kind, ...))
  queued <- post(service, list("fits", id_of(fit), "analyses"), body, repeatable = FALSE)
  if (wait) sl_wait(queued, service = service) else result(queued, "analysis")
}

sl_wait <- function(analysis, timeout = Inf, service = sl_service()) {
  deadline <- as.numeric(Sys.time()) + timeout
  pause <- 0.02
  repeat {
    latest <- get_from(service, list("analyses", id_of(analysis)))
    if (!latest$status %in% c("queued", "running") || as.numeric(Sys.time()) >= deadline) break
    Sys.sleep(pause <- min(pause * 1.2, 1))
  }
  if (!is.null(error <- latest[["error"]])) {
    stop(problem(error$code, error$detail, analysis_id = latest$id))
  }
  if (latest$status != "done") {
    detail <- paste0("Analysis ", latest$id, " is ", latest$status, ".")
    stop(problem("analysis-unfinished", detail, analysis_id = latest$id))
  }
  result(latest, "analysis")
}

sl_register <- function(name, fit, ..., service = sl_service()) {
  body <- shaped(options_of(fit_id = id_of(fit), ...))
  path <- list("registry", name, "versions")
  result(post(service, path, body, list(project = service$project)), "version")
}

sl_set_alias <- function(name, alias, version, ..., service = sl_service()) {
  project <- if (is.list(version)) version[["project"]] else service$project
  number <- function(x) if (inherits(x, "stackledger_version")) x$version else x
  body <- shaped(lapply(options_of(version = version, ...), number))
  request <- request_to(service, list("registry", name, "aliases", alias), list(project = project))
  # After a lost answer, a repeat would take its own move for a rival's, or undo a rival's.
  result(send(httr2::req_method(with_json(request, body), "PUT"), service, repeatable = FALSE))
}

sl_lookup <- function(name, ref = "latest", ..., service = sl_service()) {
  query <- with_defaults(options_of(...), list(project = service$project))
  if (is.numeric(ref)) ref <- as_text(ref)
  result(get_from(service, list("registry", name, ref), query), "version")
}
