# Usage: peer.R loo|mixsqp FILE MODELS. FILE holds a matrix of doubles, column by column.
# Prints the package's version, the seconds taken and the weights.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
cells <- readBin(arguments[2], "double", file.size(arguments[2]) / 8)
log_density <- matrix(cells, ncol = as.integer(arguments[3]))
invisible(loadNamespace(peer))

solve <- switch(peer,
  loo = function() as.numeric(loo::stacking_weights(log_density)),
  mixsqp = function() mixsqp::mixsqp(log_density, log = TRUE, control = list(verbose = FALSE))$x
)
times <- c()
while (length(times) < 5 && sum(times) < 1) {
  start <- Sys.time()
  weights <- solve()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(as.character(packageVersion(peer)), sprintf("%.17g", c(min(times), weights)), "\n")
