# The environment of the stages, without their code: a stage mounts the workspace. `make image` builds it.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS system
# git traces a run to its commit; rsync and ssh fetch TUAB. The pinned setuptools comes later.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client python3-venv rsync \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv \
    && /opt/venv/bin/pip uninstall --yes setuptools
ENV PATH=/opt/venv/bin:$PATH

# Separate lists, so that a new pin rebuilds only from the step that installs it.
FROM system AS pins
COPY requirements.txt /
RUN mkdir /pins && cd /pins \
    && grep -E '^(torch|torchvision)==' /requirements.txt > torch.txt \
    && grep -E '^(cuda-|nvidia-)' /requirements.txt > nvidia.txt \
    && grep -E '^triton==' /requirements.txt > triton.txt \
    && grep -vxF -f torch.txt -f nvidia.txt -f triton.txt /requirements.txt > packages.txt

FROM system AS cpu
# By default, the very wheels of .venv. That torch needs NVIDIA's libraries even to be imported.
# An index of PyTorch's CPU builds does without them.
ARG TORCH_CPU_INDEX=
COPY --from=pins /pins/torch.txt /pins/nvidia.txt /pins/
RUN if [ -n "$TORCH_CPU_INDEX" ]; then set -- --index-url "$TORCH_CPU_INDEX"; else set -- -r /pins/nvidia.txt; fi \
    && pip install --no-cache-dir --no-deps -r /pins/torch.txt "$@"
COPY --from=pins /pins/packages.txt /pins/
RUN pip install --no-cache-dir --no-deps -r /pins/packages.txt \
    && python -c "import cv2, torchvision"

# The wheels carry CUDA, and the engine adds the host's driver. Triton compiles its launchers at run time.
FROM cpu AS cuda
COPY --from=pins /pins/triton.txt /pins/
RUN python -c "import torch; assert torch.version.cuda, 'TORCH_CPU_INDEX is for the cpu target only'" \
    && apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev python3-dev \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir --no-deps -r /pins/triton.txt
