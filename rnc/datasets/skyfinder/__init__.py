"""SkyFinder: the temperature in frames of outdoor webcams."""
