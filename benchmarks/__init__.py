"""Each module times one area beside its peers and exposes `main()`. Run them with `make bench`."""
