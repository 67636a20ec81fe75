# docker-compose -f docker-compose.yml -f docker-compose.gpu.yml up --build
# It needs an NVIDIA driver and the NVIDIA Container Toolkit on the host.

x-gpu: &gpu
  build:
    args:
      TORCH_INDEX: ""
  environment:
    HAGGLER_DEVICE: cuda
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            count: 1
            capabilities: [gpu]

services:
  indexer: *gpu
  valuation: *gpu
