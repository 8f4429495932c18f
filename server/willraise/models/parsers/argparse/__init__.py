"""`argparse`, on words that may be known only in part.

It knows no program's own flags.
"""
