<!-- Debezium's JDBC sink, whose dependencies resolve only as this archive; see jars.py. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lww_sink</groupId>
  <artifactId>test-debezium-jdbc</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-jdbc</artifactId>
      <version>3.6.0.Final</version>
      <type>tar.gz</type>
      <classifier>plugin</classifier>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.6.1</version>
      </plugin>
    </plugins>
  </build>
</project>
