# Build from the repository's root: docker build --file services/explainer/Dockerfile .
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
# The steps above are the search's, so the two images share one compile. LightGBM needs OpenMP.
USER root
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists \
    && pip install --constraint /src/constraints.txt "plainfit[models]"
USER plainfit
# An explanation compiles one more kernel.
RUN ["python", "-c", "import plainfit; plainfit.Explainer(lambda X: X[:, 0] ** 2, [[1.0], [2.0]], neighbourhood='continuous').explain([1])"]
CMD ["python", "-m", "plainfit_explainer"]
