\name{sl_register}
\alias{sl_register}
\alias{sl_set_alias}
\alias{sl_lookup}
\title{Keep weights in the registry}
\description{An entry has numbered versions, which never change, and aliases, which move.}
\usage{
sl_register(name, fit, ..., service = sl_service())

sl_set_alias(name, alias, version, ..., service = sl_service())

sl_lookup(name, ref = "latest", ..., service = sl_service())
}
\arguments{
\item{name, alias}{Letters, digits, dots, hyphens and underscores.}
\item{fit}{A fit or its id.}
\item{version}{A version or its number.}
\item{ref}{A number, an alias or \code{"latest"}.}
\item{\dots}{\code{description} to register; \code{expected_version} and \code{reason} to set an
alias; \code{as_of} to look up.}
\item{service}{From \code{\link{sl_service}}.}
}
\value{The version with its weights and standing, or the alias's move, as a list.}
\examples{
\dontrun{
sl_set_alias("pk", "champion", sl_register("pk", fit))
sl_lookup("pk", "champion")$weights
}
}
