# What a caller holds, as `columns` (vectors, or matrices of rows x parts) and the rows' `labels`.

as_table <- function(data, options) {
  models <- options[["models"]]
  if (is.matrix(data)) {
    names <- colnames(data) %||% models
    if (length(names) != ncol(data)) invalid("Name each column, in colnames() or in `models`.")
    columns <- setNames(lapply(seq_len(ncol(data)), function(j) data[, j]), names)
    table <- list(columns = columns, labels = rownames(data))
  } else if (is.data.frame(data)) {
    table <- list(columns = as.list(data), labels = row_labels(data))
  } else if (is.list(data) && !is.object(data)) {
    if (!has_own_names(names(data))) invalid("Give each model in the list a name of its own.")
    are_draws <- matches(options[["scale"]], ".*draws")
    table <- in_one_order(if (are_draws) Map(rows_by_draws, data, names(data)) else data)
  } else {
    invalid(
      "Give a data frame, a matrix, or a list with an element for each model. This has the class ",
      class(data)[1], "."
    )
  }
  if (!has_own_names(names(table$columns))) invalid("Give each column a name of its own.")
  names(table$columns) <- utf8(names(table$columns))
  table$columns <- lapply(table$columns, function(x) if (is.data.frame(x)) as.matrix(x) else x)
  table
}

row_labels <- function(x) {
  if (is.data.frame(x)) {
    if (.row_names_info(x) > 0) rownames(x) # Automatic row names say nothing.
  } else if (is.null(dim(x))) {
    names(x)
  } else {
    rownames(x)
  }
}

# Matches the models' rows by their names, in the order of the first model.
in_one_order <- function(columns) {
  sizes <- vapply(columns, NROW, 0)
  if (any(sizes != sizes[1])) {
    invalid("The models differ in their rows: ", toString(paste(names(sizes), "has", sizes)), ".")
  }
  known <- present(lapply(columns, row_labels))
  labels <- if (length(known)) known[[1]]
  for (model in names(known)[!vapply(known, identical, NA, labels)]) {
    pair <- paste0("'", names(known)[1], "' and '", model, "'")
    if (length(alone <- c(setdiff(labels, known[[model]]), setdiff(known[[model]], labels)))) {
      invalid(pair, " hold different rows: only one has '", alone[1], "'.")
    }
    if (anyDuplicated(labels) || length(known) < length(columns)) {
      invalid(pair, " differ in order. Give the rows of every model names that do not repeat.")
    }
    at <- match(labels, known[[model]])
    x <- columns[[model]]
    columns[[model]] <- if (length(dim(x)) == 2) x[at, , drop = FALSE] else x[at]
  }
  list(columns = columns, labels = if (!are_stan_names(labels)) labels)
}

# log_lik[1], log_lik[2] and so on only count, and a test set has the same ones.
are_stan_names <- function(labels) length(labels) && all(grepl(STAN_INDEX, labels, perl = TRUE))

STAN_INDEX <- "\\[[0-9, ]+\\]$|(?<=^log_lik)\\.[0-9]+$"

# R's samplers give draws x rows, or iterations x chains x rows.
rows_by_draws <- function(draws, model) {
  if (is.data.frame(draws)) {
    draws <- as.matrix(list2DF(as.list(draws)[setdiff(names(draws), DRAW_COUNTERS)]))
  }
  rank <- length(dim(draws))
  if (!is.numeric(draws) || !rank %in% 2:3) {
    invalid("'", model, "' must hold numbers, as draws x rows or iterations x chains x rows.")
  }
  labels <- dimnames(draws)[[rank]]
  variables <- unique(sub(STAN_INDEX, "", labels, perl = TRUE))
  if (length(variables) > 1 && any(grepl(STAN_INDEX, labels, perl = TRUE))) {
    invalid("'", model, "' holds draws of ", toString(variables, 60), ". Select one variable.")
  }
  t(matrix(as.double(draws), ncol = dim(draws)[rank], dimnames = list(NULL, labels)))
}

DRAW_COUNTERS <- c(".chain", ".iteration", ".draw")

# What each column of a model's matrix is: a class, a level, or a normal's mean and sd.
part_names <- function(cells, model, options) {
  parts <- colnames(cells) %||% options[["classes"]] %||% options[["levels"]] %||%
    if (identical(options[["scale"]], "normal")) c("mean", "sd")
  if (length(parts) != ncol(cells)) {
    invalid("Name the columns of '", model, "', in colnames(), `classes` or `levels`.")
  }
  utf8(as.character(parts))
}

# The name of a lone column says which class or level it holds.
has_parts <- function(x, scale) {
  NCOL(x) > 1 || (!is.null(colnames(x)) && matches(scale, "probabilities|quantiles"))
}

chosen <- function(columns, models) {
  models <- plain(models %||% names(columns))
  if (length(absent <- setdiff(models, names(columns)))) {
    invalid("There is no model '", absent[1], "' among ", toString(names(columns), 200), ".")
  }
  columns[models]
}
