# SPDX-License-Identifier: GPL-2.0
# The Java workloads, apart from the rest because they need a JDK:
#
#   make jvm
#   make spark SPARK_HOME=...

OUTPUT ?= ..

jvm: $(OUTPUT)/lru_gen_jvm/Shop.class
spark: $(OUTPUT)/lru_gen_spark/Sort.class

$(OUTPUT)/lru_gen_jvm/%.class: jvm/%.java
	javac -Xlint:all -d $(@D) $<

$(OUTPUT)/lru_gen_spark/%.class: spark/%.java
	$(if $(SPARK_HOME),,$(error set SPARK_HOME, such as to the folder of the pyspark package))
	javac -proc:none -cp '$(SPARK_HOME)/jars/*' -d $(@D) $<

clean:
	$(RM) -r $(OUTPUT)/lru_gen_jvm $(OUTPUT)/lru_gen_spark

.PHONY: jvm spark clean
