# Uploads. Tables travel as Arrow and draws as npy, so every bit of a double arrives.

COLUMN_OPTIONS <- c(
  subjects = "subject_column", observations = "observation_column", cohorts = "cohort_column",
  origins = "origin_column", targets = "target_column", y = "y_column",
  row_weights = "weight_column"
)

sl_upload <- function(data, ..., service = sl_service()) {
  options <- with_reason(options_of(...), "supersedes", "matrix_id", id_of)
  dir.create(folder <- tempfile())
  on.exit(unlink(folder, recursive = TRUE))
  table <- if (!is.character(data) || is.matrix(data)) {
    if (is_loo_list(data)) loo_table(data, options) else as_table(data, options)
  }
  options <- with_defaults(options, c(table$declared, project = service$project))
  for (name in setdiff(c("role", "unit", "scale"), names(options))) {
    invalid("`", name, "` is required.")
  }
  form <- if (is.null(table)) form_of_files(data, options) else form_of(table, options, folder)
  fields <- with_provenance(form$options, service, table$provenance)
  parts <- setNames(lapply(form$files, curl::form_file), rep("file", length(form$files)))
  if (!is.null(ids <- fields[["trained_on"]])) {
    parts$trained_on_file <- curl::form_file(id_file(ids, file.path(folder, "trained_on.csv")))
    fields[["trained_on"]] <- NULL
  }
  request <- list(request_to(service, c("matrices", "files")))
  stored <- send(do.call(httr2::req_body_multipart, c(request, form_parts(fields), parts)), service)
  if (!any(c("subjects", "observations", "targets") %in% stored$ids)) {
    caution("no-ids", paste0(
      "This matrix has no ids, so the service can recognise its units only by their values and ",
      "order. With `", stored$unit, "s`, it can vouch for a test set."
    ))
  }
  result(stored, "matrix")
}

form_of_files <- function(paths, options) {
  for (path in paths[!utils::file_test("-f", paths)]) invalid("There is no file ", path, ".")
  stated <- state_roles(options, list(), n_rows = 0)
  if (length(stated$added)) {
    invalid("Values cannot be sent beside a file. Name a column of it, or upload a data frame.")
  }
  list(files = paths, options = stated$options)
}

form_of <- function(table, options, folder) {
  columns <- table$columns
  n_rows <- NROW(columns[[1]])
  files <- character()
  if (matches(options[["scale"]], ".*draws") && all(vapply(columns, is.matrix, NA))) {
    columns <- chosen(columns, options[["models"]])
    if (is.null(options[["missing"]]) && any(gaps <- vapply(columns, anyNA, NA))) {
      invalid("The draws of '", names(columns)[gaps][1], "' hold NA or NaN.")
    }
    files <- write_npy(columns, file.path(folder, "draws.npy"))
    options[["models"]] <- names(columns)
    columns <- list()
  }
  columns <- flattened(columns, options)
  stated <- state_roles(options, columns, n_rows)
  for (name in names(stated$added)) check_rows(stated$added[[name]], name, n_rows, table$labels)
  columns <- c(columns, stated$added)
  unit <- options[["unit"]]
  has_ids <- paste0(unit, "_column") %in% names(stated$options) ||
    any(c(unit, "id") %in% tolower(setdiff(names(columns), options[["models"]])))
  # In a column without a name, the service tells ids from row numbers.
  if (!has_ids) columns[["__index_level_0__"]] <- table$labels
  if (length(columns)) files <- c(files, write_arrow(columns, file.path(folder, "data.arrow")))
  list(files = files, options = stated$options)
}

# A model's matrix becomes columns such as `forest:yes`.
flattened <- function(columns, options) {
  pieces <- Map(function(cells, name) {
    if (!has_parts(cells, options[["scale"]])) {
      return(setNames(list(cells), name))
    }
    names <- paste0(name, ":", part_names(cells, name, options))
    setNames(lapply(seq_along(names), function(j) cells[, j]), names)
  }, columns, names(columns))
  do.call(c, unname(pieces))
}

# Turns `subjects` and the like, each values or a column's name, into options that name columns.
state_roles <- function(options, columns, n_rows) {
  added <- list()
  column_name <- function(value, name) {
    if (matches(value, "(?s).*") && (n_rows != 1 || value %in% names(columns))) {
      return(value)
    }
    while (name %in% c(names(columns), names(added))) name <- paste0(name, "_")
    added[[name]] <<- value
    name
  }
  if (is.list(options[["attributes"]])) {
    added <- as.list(options[["attributes"]])
    if (!has_own_names(c(names(columns), names(added) %||% ""))) {
      invalid("Give each of `attributes` a name that no other column has.")
    }
    options[["attributes"]] <- names(added)
  }
  for (role in intersect(names(COLUMN_OPTIONS), names(options))) {
    option <- COLUMN_OPTIONS[[role]]
    if (option %in% names(options)) invalid("Give `", role, "` or `", option, "`, not both.")
    options[[option]] <- column_name(options[[role]], role)
    options[[role]] <- NULL
  }
  if (!is.null(names(offsets <- options[["offsets"]]))) {
    options[["offsets"]] <- paste0(names(offsets), "=", vapply(offsets, column_name, "", "offsets"))
  }
  list(options = options, added = added)
}

check_rows <- function(values, name, n_rows, labels) {
  if (NROW(values) != n_rows || NCOL(values) != 1) {
    invalid("`", name, "` has ", NROW(values) * NCOL(values), " values for ", n_rows, " rows.")
  }
  # Either would be paired with the wrong rows.
  ids <- if (name %in% c("subjects", "observations")) as.character(values)
  for (own in present(list(names(values), if (!setequal(labels, seq_len(n_rows))) ids))) {
    if (!is.null(labels) && setequal(own, labels) && !identical(own, labels)) {
      invalid("`", name, "` has the rows' names in another order. Put it in theirs.")
    }
  }
}

id_file <- function(ids, path) {
  if (matches(ids, ".+") && utils::file_test("-f", ids)) {
    return(ids)
  }
  writeLines(paste0('"', gsub('"', '""', as_text(ids)), '"'), path, useBytes = TRUE)
  path
}

write_arrow <- function(columns, path) {
  columns <- lapply(columns, function(column) {
    column <- plain(column)
    # R makes a column of NA logical, which would be read as labels and not as a model.
    if (is.logical(column) && all(is.na(column))) as.double(column) else column
  })
  nanoarrow::write_nanoarrow(list2DF(setNames(columns, utf8(names(columns)))), path)
  path
}

# Rows x models x draws, with NaN where a model has fewer draws.
write_npy <- function(draws, path) {
  cube <- array(NaN, c(nrow(draws[[1]]), length(draws), max(vapply(draws, ncol, 0))))
  for (m in seq_along(draws)) cube[, m, seq_len(ncol(draws[[m]]))] <- draws[[m]]
  header <- sprintf("{'descr': '<f8', 'fortran_order': True, 'shape': (%s)}", toString(dim(cube)))
  file <- file(path, "wb")
  on.exit(close(file))
  # Version 1.0, and a header of 118 bytes, which aligns the numbers.
  writeBin(c(as.raw(0x93), charToRaw("NUMPY"), as.raw(c(1, 0, 118, 0))), file)
  writeBin(charToRaw(sprintf("%-117s\n", header)), file)
  dim(cube) <- NULL
  writeBin(cube, file, endian = "little")
  path
}

# A list field repeats. Text goes as it is, and anything with a structure as JSON.
form_parts <- function(fields) {
  texts <- Map(function(value, name) {
    if (name %in% LIST_FIELDS) {
      value <- if (is.list(value)) unlist(value) else value
      return(if (name == "classes") utf8(as.character(value)) else as_text(value))
    }
    if (is.list(value) || name %in% c("tags", "challenges")) {
      return(to_json(value))
    }
    if (length(value) > 1 && !inherits(value, "AsIs")) {
      invalid("`", name, "` is no option that takes a value for each row, or several values.")
    }
    as_text(value)
  }, shaped(fields), names(fields))
  parts <- lapply(unlist(texts), function(text) curl::form_data(charToRaw(text)))
  setNames(parts, rep(names(texts), lengths(texts)))
}
