# Build from the repository's root: docker build --file services/feedback/Dockerfile .
ARG BASE_IMAGE=python:3.11-slim
FROM $BASE_IMAGE
ENV PIP_NO_CACHE_DIR=1 PLAINFIT_HOST=0.0.0.0
WORKDIR /src
COPY . .
RUN pip install --constraint constraints.txt . && useradd --create-home plainfit
USER plainfit
WORKDIR /home/plainfit
CMD ["python", "-m", "plainfit_feedback"]
