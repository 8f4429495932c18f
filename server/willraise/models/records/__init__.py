"""Classes whose fields or members are made from their body: dataclasses and their like.

It validates no value against a type.
"""
