# Build from the repository's root: docker build --file services/search/Dockerfile .
FROM python:3.11-slim
ENV PIP_NO_CACHE_DIR=1 PLAINFIT_HOST=0.0.0.0
WORKDIR /src
COPY . .
RUN pip install --constraint constraints.txt . && useradd --create-home plainfit
USER plainfit
WORKDIR /home/plainfit
# Compiled now, so that a container on the same kind of CPU does not wait for it.
RUN ["python", "-c", "import plainfit.search; plainfit.search.warm_up()"]
CMD ["python", "-m", "plainfit_search"]
