"""IMDB-WIKI: the age of faces crawled from IMDb and Wikipedia."""
