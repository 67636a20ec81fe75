"""A client of gRPC's standard health service, which both servers offer without a token."""

from grpc_health.v1 import health_pb2, health_pb2_grpc

from haggler.connection import Connection
from haggler.errors import Unavailable


class HealthClient(Connection):
    service = "service"
    stub_class = health_pb2_grpc.HealthStub

    def check(self) -> None:
        """Raises `Unavailable` unless the service is serving."""
        reply = self._call("Check", health_pb2.HealthCheckRequest())
        if reply.status != health_pb2.HealthCheckResponse.SERVING:
            raise Unavailable(f"the service at {self.address} is stopping")
