\name{sl_service}
\alias{sl_service}
\alias{sl_request}
\title{Reach the service}
\description{
\code{sl_service} says where the service is. \code{sl_request} sends any request of its API,
whose reference the service shows at \file{/docs}.
}
\usage{
sl_service(url = Sys.getenv("STACKLEDGER_URL"),
           token = Sys.getenv("STACKLEDGER_TOKEN"),
           project = Sys.getenv("STACKLEDGER_PROJECT"),
           timeout = 600, retries = 3, record_git = TRUE)

sl_request(method, path, body = NULL, query = list(), service = sl_service())
}
\arguments{
\item{url}{If empty, port 8000 of this machine.}
\item{token}{Empty for none.}
\item{project}{If empty, the token's project, or \code{default}. \code{sl_request} does not add it.}
\item{timeout}{Seconds for one request.}
\item{retries}{How often a request is sent again, where that is safe.}
\item{record_git}{Whether provenance gets the git commit of the working folder.}
\item{method}{Such as \code{"GET"}.}
\item{path}{Below \file{/v1}, as one text or as its segments.}
\item{body, query}{Named lists. In \code{body}, wrap an array of one element in \code{I()}.}
\item{service}{From \code{sl_service}.}
}
\value{The service's settings; or its answer, as a list.}
\section{Conditions}{
A problem is a \code{stackledger_error} with a class for its code, such as
\code{stackledger_test_set_spent}, and the fields \code{code}, \code{detail} and \code{status}.
A rule's refusal is also \code{stackledger_refused}, and may list \code{remedies}.
\code{stackledger_outcome_unknown} means that a request may or may not have taken effect.
}
\examples{
sl_service(project = "dosing")
}
