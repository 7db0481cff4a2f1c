# Results are lists of the API's fields. Printing shows the main ones.

print.stackledger_service <- function(x, ...) {
  facts <- list(url = x$url, project = x$project, token = if (nzchar(x$token())) "set")
  show_summary(x, "stackledger service", facts)
}

print.stackledger_result <- function(x, ...) {
  utils::str(present(unclass(x)), max.level = 1, no.list = TRUE, give.attr = FALSE)
  invisible(x)
}

print.stackledger_matrix <- function(x, ...) {
  fields <- c(
    "name", "role", "unit", "scale", "scheme", "n_rows", "models", "classes", "levels", "cohort",
    "attributes", "state"
  )
  above <- unlist(lapply(x[["provenance"]][["pareto_k"]], function(k) {
    if (is.list(k) && isTRUE(k$n_above > 0)) k$n_above
  }))
  shared <- x[["overlaps"]]
  show_summary(
    x, if (is.null(x[["id"]])) "Dry run: nothing was stored" else paste("Matrix", x$id),
    c(x[fields], list(ids = if (length(x$ids)) x$ids else "none")),
    notes = c(
      x$reading$notes,
      sprintf("Rows of %s with a high Pareto k: %d.", names(above), above),
      sprintf(
        "It overlaps the %s matrix %s in %d units (%s).",
        shared$role, shared$matrix_id, shared$n_units, vapply(shared$by, toString, "")
      )
    )
  )
}

print.stackledger_fit <- function(x, ...) {
  facts <- x[c("name", "matrix_id", "method", "n_rows", "intercept")]
  facts[["optimality gap"]] <- x$certificate$gap
  show_summary(x, paste("Fit", x$id), facts, weights_table(x), weights_notes(x))
}

print.stackledger_version <- function(x, ...) {
  facts <- x[c("description", "aliases", "fit_id", "method", "intercept")]
  title <- paste0(x$name, ", version ", x$version)
  show_summary(x, title, facts, weights_table(x), c(x$standing$summary, weights_notes(x)))
}

print.stackledger_evaluation <- function(x, ...) {
  facts <- c(x[c("name", "fit_id", "status", "n_rows", "score", "mean_score", "better")], x$metrics)
  table <- x$comparisons[c("against", "difference", "standard_error", "interval")]
  show_summary(x, paste("Evaluation", x$id), facts, table, c(x$verdict, x$warnings$message))
}

print.stackledger_analysis <- function(x, ...) {
  found <- x[["result"]]
  rows <- found[["models"]] %||% found[["methods"]] %||% found[["units"]] %||% found[["profile"]]
  if (length(rows) && !is.data.frame(rows)) {
    rows <- cbind(name = names(rows), as_frame(unname(rows)))
  }
  table <- if (length(rows)) rows[!names(rows) %in% c("weights", "quantiles")]
  show_summary(x, paste("Analysis", x$id), x[c("kind", "status")], table, found$summary)
}

weights_table <- function(x) {
  if (!length(x$weights)) {
    return(NULL)
  }
  models <- names(x$weights)[order(-abs(x$weights))]
  vectors <- c(list(weight = x$weights), x[["group_weights"]])
  list2DF(c(list(model = models), lapply(vectors, function(w) round(unlist(w)[models], 4))))
}

weights_notes <- function(x) {
  varying <- if (length(x$weight_curves)) "These are the pooled weights. See `weight_curves`."
  c(x$why_no_weights, varying, x$warnings$message)
}

show_summary <- function(x, title, facts, table = NULL, notes = NULL) {
  text <- function(value) toString(vapply(value, format, "", digits = 4))
  facts <- Filter(length, facts)
  writeLines(c(title, paste0("  ", format(names(facts)), "  ", vapply(facts, text, ""))))
  if (length(table)) {
    table[] <- lapply(table, function(cells) if (is.list(cells)) vapply(cells, text, "") else cells)
    writeLines("")
    print(utils::head(table, 30), digits = 4, row.names = FALSE)
    if (nrow(table) > 30) writeLines(paste("and", nrow(table) - 30, "more"))
  }
  for (note in notes) writeLines(c("", strwrap(note)))
  invisible(x)
}
