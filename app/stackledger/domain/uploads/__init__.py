"""Taking a matrix in: is it a repeat, which units does it share, and what does it state?"""
