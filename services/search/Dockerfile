# Build from the repository's root: docker build --file services/search/Dockerfile .
ARG BASE_IMAGE=python:3.11-slim
FROM $BASE_IMAGE
ENV PIP_NO_CACHE_DIR=1 PLAINFIT_HOST=0.0.0.0
WORKDIR /src
COPY . .
RUN pip install --constraint constraints.txt . && useradd --create-home plainfit
USER plainfit
WORKDIR /home/plainfit
# Compiled now, so that a container on the same kind of CPU does not wait for it.
RUN ["python", "-c", "from plainfit.runtime.kernels import load_kernels; load_kernels()"]
CMD ["python", "-m", "plainfit_search"]
