FROM python:3.11-slim

# PyTorch's CPU build is gigabytes smaller. An empty value takes PyPI's, which brings CUDA with it.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
RUN pip install ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch torchvision

# The dependencies come before the source, so that an edit does not install them again.
WORKDIR /source
COPY pyproject.toml .
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
        > requirements.txt \
    && pip install --requirement requirements.txt
COPY . .
RUN pip install --no-deps .

# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home haggler \
    && install --directory --owner haggler --group haggler /data /data/cache /data/markets /data/secrets /data/sessions
USER 10001
WORKDIR /data
ENV HAGGLER_CACHE=/data/cache/haggler HF_HOME=/data/cache/huggingface TORCH_HOME=/data/cache/torch

ENTRYPOINT ["haggler"]
CMD ["--help"]
