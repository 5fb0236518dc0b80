"""The book's figures, one module per chapter. `@figure knn.tradeoff` calls `knn.plot_tradeoff()`."""
