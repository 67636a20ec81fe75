"""The back ends that come with Haggler."""
