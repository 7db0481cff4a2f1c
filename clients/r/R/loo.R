# Lists of results of the loo package, as tables that bring their own declaration.

ELPD_COLUMNS <- c(psis_loo = "elpd_loo", kfold = "elpd_kfold", elpd_generic = "elpd")

is_loo_list <- function(data) is.list(data) && any(vapply(data, inherits, NA, "loo"))

loo_table <- function(results, options) {
  if (!has_own_names(names(results))) invalid("Give each model in the list a name of its own.")
  if (!identical(options[["scale"]] %||% "log_density", "log_density")) {
    invalid("The results of loo are log densities. Leave `scale` out.")
  }
  results <- chosen(setNames(results, utf8(names(results))), options[["models"]])
  kinds <- unlist(Map(loo_kind, results, names(results)))
  pointwise <- Map(function(result, kind) {
    cbind(result$pointwise[, ELPD_COLUMNS[[kind]], drop = FALSE], result$diagnostics$pareto_k)
  }, results, kinds)
  table <- in_one_order(pointwise)
  # brms and rstanarm keep a hash of the outcomes, which shows other rows where names cannot.
  hashes <- unique(present(lapply(results, attr, "yhash")))
  if (length(hashes) > 1 && (is.null(table$labels) || !all(lengths(lapply(pointwise, rownames))))) {
    invalid(
      "The models' outcomes differ in value or order (`yhash`). If they score the same rows, ",
      "name those in rownames(x$pointwise) of each result."
    )
  }
  smoothed <- kinds == "psis_loo"
  pareto_k <- Map(
    function(cells, result) summary_of_k(cells[, 2], attr(result, "dims")[1], table$labels),
    table$columns[smoothed], results[smoothed]
  )
  table$columns <- lapply(table$columns, function(cells) cells[, 1])
  table$provenance <- if (any(smoothed)) list(pareto_k = pareto_k)
  table$declared <- list(
    unit = "observation", scale = "log_density", models = names(results), layout = "wide",
    # Only the caller knows whether the rows given to elpd() were held out.
    scheme = if (any(smoothed)) "psis_loo" else if (all(kinds == "kfold")) "kfold"
  )
  table
}

loo_kind <- function(result, model) {
  kind <- intersect(names(ELPD_COLUMNS), class(result))
  if (!length(kind) || inherits(result, "psis_loo_ss")) {
    invalid(
      "'", model, "' has the class ", class(result)[1], ". Give a result of loo(), kfold() or ",
      "elpd(), with a score for every row."
    )
  }
  kind[1]
}

# Provenance has a size limit, which one k for each row would soon pass.
summary_of_k <- function(k, n_draws, labels) {
  k <- setNames(replace(k, is.na(k), Inf), labels %||% seq_along(k))
  threshold <- min(1 - 1 / log10(n_draws), 0.7) # loo's own
  above <- sort(k[k > threshold], decreasing = TRUE)
  worst <- utils::head(above, 5)
  list(
    max = round(max(k), 3), threshold = round(threshold, 3), n_above = length(above),
    worst = setNames(as.list(round(worst, 3)), as.character(names(worst)))
  )
}
