"""pydantic 2. Its validation is compiled, so the rules are restated here.

Where a rule isn't certain the result is unknown, and `run.doubts` says that it might have raised.
"""
