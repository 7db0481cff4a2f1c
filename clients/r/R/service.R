# The connection: sending requests, and repeating those that are safe to repeat.

sl_service <- function(url = Sys.getenv("STACKLEDGER_URL"),
                       token = Sys.getenv("STACKLEDGER_TOKEN"),
                       project = Sys.getenv("STACKLEDGER_PROJECT"),
                       timeout = 600, retries = 3, record_git = TRUE) {
  url <- sub("/+$", "", trimws(url))
  if (identical(url, "")) url <- "http://127.0.0.1:8000"
  if (!matches(url, "https?://[^/@?#\\s]+(/[^?#\\s]*)?")) {
    invalid("The URL must look like http://127.0.0.1:8000, with no credentials and no query.")
  }
  token <- trimws(token %||% "")
  if (!matches(token, "[!-~]*")) invalid("The token holds a character that no token has.")
  if (!matches(project, ".*")) invalid("`project` must be a name, or empty for the default.")
  structure(
    list(
      url = url,
      token = function() token, # So that str() and error traces do not show it.
      project = if (!identical(project, "")) project,
      timeout = timeout, retries = retries, record_git = record_git
    ),
    class = "stackledger_service"
  )
}

sl_request <- function(method, path, body = NULL, query = list(), service = sl_service()) {
  method <- toupper(method)
  segments <- unlist(strsplit(sub("^/?(v1/)?", "", path), "/", fixed = TRUE))
  request <- request_to(service, segments, query) |> httr2::req_method(method)
  if (!is.null(body)) request <- with_json(request, body)
  result(send(request, service, repeatable = method == "GET"))
}

post <- function(service, path, body, query = list(), repeatable = TRUE) {
  send(with_json(request_to(service, path, query), body), service, repeatable)
}

get_from <- function(service, path, query = list()) send(request_to(service, path, query), service)

with_json <- function(request, body) {
  httr2::req_body_raw(request, charToRaw(to_json(body)), "application/json")
}

request_to <- function(service, path, query = list()) {
  # Escaping would not do: servers decode %2F before routing, and `..` is resolved on the way.
  for (segment in path) {
    if (!matches(segment, "[A-Za-z0-9][A-Za-z0-9._-]{0,99}")) {
      invalid(
        deparse1(segment), " is no id or name. These are up to 100 letters, digits, dots, ",
        "hyphens and underscores, starting with a letter or a digit."
      )
    }
  }
  request <- httr2::request(paste(c(service$url, "v1", path), collapse = "/")) |>
    httr2::req_user_agent(paste0("stackledger-r/", utils::packageVersion("stackledger"))) |>
    httr2::req_error(is_error = function(response) FALSE) |>
    httr2::req_options(timeout_ms = service$timeout * 1000, connecttimeout = 10, followlocation = 0)
  request <- do.call(httr2::req_url_query, c(list(request), lapply(present(query), as_text)))
  # A proxy would see the token, and would reach its own machine instead of this one.
  if (matches(service$url, "https?://(localhost|127[.0-9]+|\\[::1\\])([:/].*)?")) {
    request <- httr2::req_options(request, noproxy = "*")
  }
  if (nzchar(service$token())) httr2::req_auth_bearer_token(request, service$token()) else request
}

send <- function(request, service, repeatable = TRUE) {
  # curl itself sends a request again if a connection that it reused is lost.
  request <- httr2::req_options(request, fresh_connect = !repeatable)
  for (attempt in 0:service$retries) {
    outcome <- tryCatch(
      outcome_of(httr2::req_perform(request), service),
      httr2_failure = function(failure) no_answer(failure$parent, service)
    )
    if (is.null(outcome$error)) {
      return(outcome$answer)
    }
    if (!repeatable && !outcome$undone) {
      stop(problem("outcome-unknown", paste(
        "The request was sent, and may or may not have taken effect. Read the present state",
        "before you repeat it.", outcome$error$detail
      )))
    }
    if (outcome$pause > 60 || attempt == service$retries) stop(outcome$error)
    # No jitter: drawing a random number would move the caller's seeded stream.
    Sys.sleep(max(outcome$pause, 0.25 * 2^min(attempt, 5)))
  }
}

# The answer, or an error that may pass. Any other error is raised.
outcome_of <- function(response, service) {
  status <- httr2::resp_status(response)
  body <- tryCatch(from_json(httr2::resp_body_raw(response)), error = function(e) NULL)
  if (status < 300 && is.list(body)) {
    return(list(answer = body))
  }
  error <- if (is.list(body) && all(c("code", "detail", "status") %in% names(body))) {
    do.call(problem, body)
  } else {
    # The body is left out: a proxy's error page may quote the request's headers.
    unreachable(service, paste0("it answered ", status, ", and not as stackledger would"))
  }
  if (!status %in% c(429, 502:504)) stop(error)
  wait <- tryCatch(httr2::resp_retry_after(response), condition = function(e) 0)
  undone <- status == 429 || error$code == "busy"
  list(error = error, undone = undone, pause = max(wait, 0, na.rm = TRUE))
}

no_answer <- function(cause, service) {
  unsent <- paste0("curl_error_couldnt_", c("connect", "resolve_host", "resolve_proxy"))
  list(
    error = unreachable(service, gsub("\\s+", " ", conditionMessage(cause))),
    undone = inherits(cause, unsent),
    # The service is probably still at work, and a repeat would add to it.
    pause = if (inherits(cause, "curl_error_operation_timedout")) Inf else 0
  )
}

unreachable <- function(service, cause) {
  advice <- "Check that the service is running, and the URL (STACKLEDGER_URL)."
  problem("unreachable", paste0("No answer from ", service$url, " (", cause, "). ", advice), 503L)
}
