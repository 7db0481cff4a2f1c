# Problems as conditions, with a class for each code.

WAYS_ON <- c(
  confirm = 'confirm = "why"',
  distinct = 'sl_distinct(matrix, from = other, reason = "why")',
  exclude_touched = "exclude_touched = TRUE",
  exploratory = 'exploratory = "why"',
  spend = 'spend = test, reason = "why"',
  supersedes = 'sl_upload(..., supersedes = test, reason = "why")'
)

problem <- function(code, detail, status = NA, ...) {
  facts <- list(...)
  family <- c(if (status %in% 409) "refused", if (status %in% 503) "unavailable")
  ways <- WAYS_ON[names(WAYS_ON) %in% facts[["remedies"]]]
  lines <- c(paste0(code, ": ", detail), sprintf("In R: %s", ways))
  fields <- list(code = code, detail = detail, status = status)
  structure(
    c(list(message = paste(lines, collapse = "\n"), call = NULL), fields, facts),
    class = c(condition_class(unique(c(code, family, "error"))), "error", "condition")
  )
}

condition_class <- function(code) paste0("stackledger_", chartr("-", "_", code))

invalid <- function(...) stop(problem("invalid-input", paste0(...), 422L))

caution <- function(code, text) {
  warning(warningCondition(text, class = condition_class(c(code, "warning"))))
}
