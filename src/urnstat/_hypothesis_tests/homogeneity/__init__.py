"""Do two samples come from one distribution?"""
