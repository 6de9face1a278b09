FROM python:3.12-slim
RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source[server,pdf,documents,anthropic,toon]"
ENV WIKIMEM_DIR=/wiki XDG_CACHE_HOME=/wiki/.wikimem/user
EXPOSE 8765
ENTRYPOINT ["wikimem"]
CMD ["serve", "--host", "0.0.0.0"]
