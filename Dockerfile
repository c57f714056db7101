FROM node:22-bookworm-slim AS node

# Node is needed only here, to bundle the page into the wheel.
FROM python:3.11-slim-bookworm AS build
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY . .
RUN python -m venv /opt/backsweep \
    && /opt/backsweep/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
# The Graphviz in pygraphviz's wheel links to these, and the slim image lacks them.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/backsweep /opt/backsweep
ENV PATH=/opt/backsweep/bin:$PATH \
    BACKSWEEP_HOST=0.0.0.0 \
    BACKSWEEP_PORT=8000 \
    BACKSWEEP_BROWSER=false
USER 65534:65534
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD python -c \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', $BACKSWEEP_PORT); c.request('GET', '/healthz'); assert c.getresponse().status == 200"
ENTRYPOINT ["backsweep"]
CMD ["serve"]
