# R's values to and from JSON. jsonlite's own conversions round doubles, and turn numbers into
# text where an infinity stands among them.

# Names make an object. A vector of length one is a scalar, unless it is in I().
to_json <- function(x) {
  if (is.null(x)) {
    return("null")
  }
  if (is.matrix(x)) {
    return(bracket(json_rows(x)))
  }
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  items <- if (is.list(x)) vapply(x, to_json, "") else json_scalars(x)
  if (!is.null(names(x)) && !inherits(x, "AsIs")) {
    paste0("{", paste0(json_scalars(names(x)), ":", items, collapse = ",", recycle0 = TRUE), "}")
  } else if (is.list(x) || length(x) != 1 || inherits(x, "AsIs")) {
    bracket(items)
  } else {
    items
  }
}

json_scalars <- function(x) {
  if (inherits(x, "json")) {
    return(unclass(x))
  }
  x <- plain(x)
  if (is.character(x)) {
    distinct <- unique(x)
    text <- vapply(distinct, jsonlite::toJSON, "", auto_unbox = TRUE)[match(x, distinct)]
  } else {
    text <- as_text(x)
    text[is.infinite(x)] <- ifelse(x[is.infinite(x)] > 0, '"Infinity"', '"-Infinity"')
  }
  replace(unname(text), is.na(x), "null")
}

# A JSON array for each row of a matrix.
json_rows <- function(x) across(lapply(seq_len(ncol(x)), function(j) json_scalars(x[, j])))

across <- function(columns) sprintf("[%s]", do.call(paste, c(unname(columns), sep = ",")))

bracket <- function(items) paste0("[", paste(items, collapse = ","), "]")

as_text <- function(x) {
  x <- plain(x)
  if (is.double(x)) sprintf("%.17g", x) else if (is.logical(x)) tolower(x) else as.character(x)
}

# A bare vector of numbers, logicals or UTF-8 text.
plain <- function(x) {
  if (inherits(x, "POSIXt")) {
    # Half a microsecond, because format() cuts digits off.
    x <- format(as.POSIXct(x) + 5e-7, "%Y-%m-%dT%H:%M:%OS6Z", tz = "UTC")
  }
  if (inherits(x, c("factor", "Date", "integer64"))) x <- as.character(x)
  if (!typeof(x) %in% c("logical", "integer", "double", "character")) {
    invalid("A value of type ", typeof(x), " cannot be sent where numbers or text belong.")
  }
  attributes(x) <- NULL
  if (is.character(x)) utf8(x) else x
}

utf8 <- function(text) {
  # In the C locale, as under cron or Docker, enc2utf8() would spell out each byte of UTF-8 text.
  if (!l10n_info()[["UTF-8"]] && !l10n_info()[["Latin-1"]] && length(text)) {
    Encoding(text) <- ifelse(Encoding(text) == "unknown" & validUTF8(text), "UTF-8", Encoding(text))
  }
  enc2utf8(text)
}

from_json <- function(bytes) simplify(jsonlite::parse_json(utf8_of(bytes)))

utf8_of <- function(bytes) `Encoding<-`(rawToChar(bytes), "UTF-8")

# Arrays become vectors, matrices or data frames, and `weights` a named vector.
simplify <- function(x) {
  if (!is.list(x)) {
    return(if (identical(x, "Infinity")) Inf else if (identical(x, "-Infinity")) -Inf else x)
  }
  if (!is.null(names(x))) {
    x[] <- lapply(x, simplify)
    if (is.list(x[["weights"]])) x[["weights"]] <- as_vector(x[["weights"]])
    return(x)
  }
  if (length(x) && all(vapply(x, function(item) is.list(item) && length(names(item)) > 0, NA))) {
    return(as_frame(lapply(x, simplify)))
  }
  are_arrays <- length(x) && all(vapply(x, is.list, NA))
  x <- lapply(x, simplify)
  if (!are_arrays) {
    return(as_vector(x))
  }
  are_rows <- all(vapply(x, is.vector, NA, "numeric")) && all(lengths(x) == length(x[[1]]))
  if (are_rows) do.call(rbind, x) else x
}

as_vector <- function(items) {
  filled <- replace(items, vapply(items, is.null, NA), NA)
  are_scalars <- all(lengths(filled) == 1) && all(vapply(filled, is.atomic, NA))
  is_mixed <- any(vapply(items, is.numeric, NA)) && any(vapply(items, is.character, NA))
  if (length(items) && are_scalars && !is_mixed) unlist(lapply(filled, unname)) else items
}

as_frame <- function(records) {
  fields <- unique(unlist(lapply(records, names)))
  columns <- lapply(fields, function(field) as_vector(lapply(records, `[[`, field)))
  list2DF(setNames(columns, fields))
}
