# Build from the repository's root: docker build --file services/explainer/Dockerfile .
FROM python:3.11-slim
ENV PIP_NO_CACHE_DIR=1 PLAINFIT_HOST=0.0.0.0
# LightGBM needs OpenMP.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists
WORKDIR /src
COPY . .
RUN pip install --constraint constraints.txt ".[models]" && useradd --create-home plainfit
USER plainfit
WORKDIR /home/plainfit
# Compiled now, so that a container on the same kind of CPU does not wait for it.
RUN ["python", "-c", "import plainfit; plainfit.Explainer(lambda X: X[:, 0] ** 2, [[1.0], [2.0]], neighbourhood='continuous').explain([1])"]
CMD ["python", "-m", "plainfit_explainer"]
