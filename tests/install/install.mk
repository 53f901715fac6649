# make test-install   installs from the tarball and from a clone, and uses what was installed

.PHONY: test-install
test-install: dist
	+sh tests/install/install.sh $(BUILD)/libe2c-$(VERSION).tar.gz
