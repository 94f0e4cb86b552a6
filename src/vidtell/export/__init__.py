"""Every page and text file that vidtell writes."""
