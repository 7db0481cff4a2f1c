\name{sl_upload}
\alias{sl_upload}
\alias{sl_distinct}
\title{Upload held-out scores, predictions or draws}
\description{
\code{sl_upload} stores a matrix with a row for each unit and a column for each model.
\code{sl_distinct} states, on the record, that matrices with equal ids hold other units.
}
\usage{
sl_upload(data, ..., service = sl_service())

sl_distinct(matrix, from, reason, service = sl_service())
}
\arguments{
\item{data}{A data frame, a matrix, paths of files, or a list named by model. The list holds
results of \code{loo}, \code{kfold} or \code{elpd}; or draws, as draws x rows or iterations x
chains x rows; or matrices of rows x classes or levels. Its models are matched by row name.}
\item{\dots}{\code{role}, \code{unit} and \code{scale}, of which results of \pkg{loo} need only the
first, and the API's other fields. \code{subjects}, \code{observations}, \code{cohorts},
\code{origins}, \code{targets}, \code{y} and \code{row_weights} take values or a column's name.
Without ids, row names are used, unless they only count. \code{supersedes} needs a \code{reason}.}
\item{matrix, from}{Matrices or their ids. \code{from} may be a list.}
\item{reason}{Text for the ledger.}
\item{service}{From \code{\link{sl_service}}.}
}
\value{What is public about the matrix, as a list.}
\examples{
\dontrun{
sl_upload(scores, role = "stacking", unit = "subject", scale = "log_density", subjects = "ID")
sl_upload(list(linear = loo_1, spline = loo_2), role = "stacking", observations = data$id)
}
}
