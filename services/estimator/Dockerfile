# Build from the repository's root: docker build --file services/estimator/Dockerfile .
ARG BASE_IMAGE=python:3.11-slim
FROM $BASE_IMAGE
ENV PIP_NO_CACHE_DIR=1 PLAINFIT_HOST=0.0.0.0
WORKDIR /src
COPY . .
RUN pip install --constraint constraints.txt . && useradd --create-home plainfit
# A page or folder of torch's wheels. PyPI's own build would bring gigabytes of GPU libraries.
ARG TORCH_SOURCE=https://download.pytorch.org/whl/cpu/torch/
RUN pip install --constraint constraints.txt --no-deps --no-index --find-links "$TORCH_SOURCE" torch \
    && pip install --constraint constraints.txt "plainfit[neural]"
USER plainfit
WORKDIR /home/plainfit
CMD ["python", "-m", "plainfit_estimator"]
