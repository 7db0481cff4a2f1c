\name{sl_fit}
\alias{sl_fit}
\alias{sl_analyse}
\alias{sl_wait}
\alias{sl_evaluate}
\alias{sl_challenge}
\alias{sl_predict}
\title{Fit, analyse, evaluate and use weights}
\description{
The units of a fit can never be test units. An evaluation opens its test set; a challenge only says
whether one fit beats another, and leaves it sealed. A result will do wherever an id is wanted.
}
\usage{
sl_fit(matrix, ..., service = sl_service())

sl_analyse(fit, kind, ..., wait = TRUE, service = sl_service())

sl_wait(analysis, timeout = Inf, service = sl_service())

sl_evaluate(fit, test, ..., service = sl_service())

sl_challenge(fit, against, test, ..., service = sl_service())

sl_predict(fit, values, ..., service = sl_service())
}
\arguments{
\item{matrix}{A stacking matrix. The methods \code{fixed} and \code{bma} can do without.}
\item{fit, against}{A fit, or a registered version.}
\item{kind}{Such as \code{"bootstrap"} or \code{"cross_validation"}.}
\item{wait}{If false, return at once. \code{sl_wait} takes the result.}
\item{analysis}{One that was started. It runs on if the wait ends early.}
\item{timeout}{Seconds to wait.}
\item{test}{A test set; for an evaluation, also a list of batches.}
\item{values}{The models' output on new rows, as for \code{\link{sl_upload}}, or a named vector for
one row. Leave it out to give \code{means} with \code{variances}, or \code{draws}.}
\item{\dots}{The API's fields. \code{confirm} and \code{exploratory} take a reason, and
\code{spend} takes test sets and needs a \code{reason}.}
\item{service}{From \code{\link{sl_service}}.}
}
\value{The API's fields, as a list.}
\examples{
\dontrun{
fit <- sl_fit(stacking)
sl_evaluate(fit, test)
sl_predict(fit, c(linear = -1.2, spline = -0.9))$values
}
}
