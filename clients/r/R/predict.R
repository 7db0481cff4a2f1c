# Using weights on new data.

sl_predict <- function(fit, values, ..., service = sl_service()) {
  options <- if (missing(values)) options_of(...) else options_of(values = values, ...)
  scale <- options[["scale"]] %||%
    (if (is.list(fit)) fit else get_from(service, list("fits", id_of(fit))))[["scale"]]
  for (field in intersect(c("values", "means", "variances"), names(options))) {
    options <- with_cells(options, field, if (field == "values") scale)
  }
  if (is.list(draws <- options[["draws"]])) {
    options[["draws"]] <- if (any(vapply(draws, function(x) length(dim(x)) > 1, NA))) {
      lapply(as_table(draws, list(scale = "draws"))$columns, t)
    } else {
      lapply(draws, I)
    }
  }
  if (is.list(options[["attributes"]])) options$attributes <- lapply(options$attributes, I)
  if (is.list(options[["log_densities"]])) {
    options$log_densities <- lapply(options$log_densities, I)
  }
  if (is.numeric(ends <- options[["range"]]) && length(ends) == 2) {
    options$range <- replace(ends, ends == c(-Inf, Inf), NA)
  }
  prediction <- post(service, list("fits", id_of(fit), "predictions"), shaped(options))
  if (is.matrix(prediction[["values"]])) {
    colnames(prediction$values) <- prediction[["classes"]] %||% prediction[["levels"]]
  }
  # A script reads the values alone.
  Map(caution, prediction$warnings$code, prediction$warnings$message)
  result(present(prediction))
}

# Writes one table of `options` as rows x models, and states its models and the parts of a cell.
with_cells <- function(options, field, scale) {
  data <- options[[field]]
  if (is.numeric(data) && length(dim(data)) < 2) data <- t(data) # One row, by model.
  reading <- with_defaults(options[names(options) != "scale"], list(scale = scale))
  columns <- chosen(as_table(data, reading)$columns, options[["models"]])
  for (model in names(columns)) {
    if (!is.numeric(columns[[model]]) && !all(is.na(columns[[model]]))) {
      invalid("'", model, "' does not hold numbers. Name the models' columns in `models`.")
    }
  }
  if (!identical(scale, "draws") && any(vapply(columns, has_parts, NA, scale))) {
    own <- Map(function(x, name) part_names(as.matrix(x), name, reading), columns, names(columns))
    parts <- if (identical(scale, "normal")) c("mean", "sd") else own[[1]]
    if (!all(vapply(own, setequal, NA, parts)) || any(lengths(own) != length(unique(parts)))) {
      invalid("Each model needs the columns ", toString(unique(parts)), ", once each.")
    }
    columns <- Map(function(x, names) x[, match(parts, names), drop = FALSE], columns, own)
    if (identical(scale, "probabilities")) options$classes <- parts
    if (identical(scale, "quantiles")) options$levels <- levels_of(parts)
  }
  cells <- lapply(columns, function(x) {
    is_array <- has_parts(x, scale) || identical(scale, "draws")
    if (is_array) json_rows(as.matrix(x)) else json_scalars(x)
  })
  options[[field]] <- list(structure(paste(across(cells), collapse = ","), class = "json"))
  options$models <- names(columns)
  options
}

# From 0.1, q0.1, or the 10% that quantile() writes.
levels_of <- function(names) {
  numbers <- suppressWarnings(as.numeric(gsub("^q|%$", "", names)))
  if (anyNA(numbers)) invalid("Name the columns of quantiles by their levels, as 0.1 or 10%.")
  ifelse(endsWith(names, "%"), numbers / 100, numbers)
}
