"""The one API under the command line and the server: a document in, findings out.

It prints nothing, and knows nothing of the protocol.
"""
