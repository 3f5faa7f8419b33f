# The checks that are too slow for every commit; test/README.md describes their options.

.PHONY: fuzz sanitize

fuzz:
	@$(PROVIDE) build servers sanitizers
	@$(RUN_MODULE) fuzz $(call option,SECONDS,seconds) $(call option,INPUT,input)

sanitize:
	@$(PROVIDE) build servers queues oracle linters sanitizers
	@$(RUN_MODULE) sanitize $(call option,ONLY,only)
