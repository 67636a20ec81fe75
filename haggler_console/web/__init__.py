"""The HTTP/JSON gateway to both services, and the page built on it.

A request passes the `door`, is checked by a model of `inputs`, becomes a gRPC call in one of the `*_routes`, and
leaves as a model of `outputs` or as one of the `problems`.
"""
