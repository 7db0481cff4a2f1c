# From a call's arguments to the API's fields. The service refuses a name that it does not know.

LIST_FIELDS <- c(
  "against_fits", "attributes", "classes", "covariates", "groups", "ignore", "levels",
  "model_names", "models", "observation_column", "offsets", "quantiles", "range", "totals"
)
MAP_FIELDS <- c(
  "challenges", "log_densities", "log_marginal_likelihoods", "model_priors", "tags", "weights"
)

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

present <- function(fields) Filter(Negate(is.null), fields)

matches <- function(x, pattern) {
  is.character(x) && length(x) == 1 && grepl(paste0("^(", pattern, ")\\z"), x, perl = TRUE)
}

has_own_names <- function(names) {
  !is.null(names) && !anyNA(names) && all(nzchar(names)) && !anyDuplicated(names)
}

# A mistyped column, as in `data$Subjct`, is NULL. It must not pass for an option left out.
options_of <- function(...) {
  options <- list(...)
  if (length(options) && !has_own_names(names(options))) {
    invalid("Name each option, and give it once.")
  }
  for (name in names(options)) {
    value <- options[[name]]
    if (!length(value) || (is.atomic(value) && length(value) == 1 && is.na(value))) {
      invalid("`", name, "` is ", deparse1(value), ". Give it a value, or leave it out.")
    }
  }
  options
}

# Gives each field its shape in JSON, which R cannot tell from a vector of length one.
shaped <- function(options) {
  for (name in names(options)) {
    value <- options[[name]]
    if (!is.atomic(value) || (name %in% MAP_FIELDS && !is.null(names(value)))) next
    value <- unname(value) # A number that was taken from a named vector keeps its name.
    options[[name]] <- if (name %in% c(LIST_FIELDS, "tags")) {
      I(value)
    } else if (name %in% c("confirm", "exploratory")) {
      list(reason = value)
    } else {
      value
    }
  }
  options
}

# `spend = test, reason = "why"` is one statement, and so is `supersedes` with its reason.
with_reason <- function(options, field, member, ids) {
  if (is.null(options[[field]]) != is.null(options[["reason"]])) {
    invalid("`", field, "` and `reason` go together. Give both, or neither.")
  }
  if (!is.null(options[[field]])) {
    statement <- list(ids(options[[field]]), unname(options[["reason"]]))
    options[[field]] <- setNames(statement, c(member, "reason"))
    options[["reason"]] <- NULL
  }
  options
}

id_of <- function(x) {
  id <- if (is.list(x)) x[[if (inherits(x, "stackledger_version")) "fit_id" else "id"]] else x
  if (!matches(id, ".+")) invalid("One id, or a result that has one, is needed here.")
  unname(id)
}

ids_of <- function(x) {
  I(vapply(if (inherits(x, "stackledger_result")) list(x) else x, id_of, "", USE.NAMES = FALSE))
}

with_defaults <- function(options, defaults) {
  c(options, present(defaults[!names(defaults) %in% names(options)]))
}

with_provenance <- function(options, service, known = list()) {
  stated <- as.list(options[["provenance"]])
  if (length(stated) && !has_own_names(names(stated))) invalid("Name each part of `provenance`.")
  provenance <- with_defaults(stated, c(known, if (service$record_git) git_provenance()))
  options[["provenance"]] <- if (length(provenance)) provenance
  options
}

# Empty outside a checkout, before its first commit, or without git.
git_provenance <- function() {
  status <- "--no-optional-locks status --porcelain=v2 --branch --no-ahead-behind -uno"
  lines <- tryCatch(
    system2("git", status, stdout = TRUE, stderr = FALSE, timeout = 5),
    condition = function(e) character()
  )
  commit <- sub(".* ", "", grep("^# branch.oid [0-9a-f]+$", lines, value = TRUE))
  if (length(commit)) list(git_commit = commit, git_dirty = !all(startsWith(lines, "#")))
}
