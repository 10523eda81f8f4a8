# Build from the repository's root: docker build --file services/estimator/Dockerfile .
FROM python:3.11-slim
ENV PIP_NO_CACHE_DIR=1 PLAINFIT_HOST=0.0.0.0
WORKDIR /src
COPY . .
RUN pip install --constraint constraints.txt . && useradd --create-home plainfit
# The CPU build of torch, from its makers. The default one brings gigabytes of GPU libraries.
RUN pip install --constraint constraints.txt --extra-index-url https://download.pytorch.org/whl/cpu \
    ".[neural]"
USER plainfit
WORKDIR /home/plainfit
CMD ["python", "-m", "plainfit_estimator"]
