"""Does a sample come from a given distribution?"""
