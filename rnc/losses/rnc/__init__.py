"""The Rank-N-Contrast loss; `criterion` is its public face."""
