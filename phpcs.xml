<?xml version="1.0"?>
<ruleset name="Platen">
  <description>PSR-12, less what WordPress plugin files cannot follow.</description>
  <file>src</file>
  <file>bench</file>
  <file>scripts</file>
  <file>tests</file>
  <arg name="extensions" value="php"/>
  <arg value="s"/>

  <rule ref="PSR12">
    <!-- A plugin file declares its functions and hooks them in one go. -->
    <exclude name="PSR1.Files.SideEffects"/>
    <!-- Classes that extend WordPress's, or stand in for a plugin's, keep its global snake_case names. -->
    <exclude name="PSR1.Classes.ClassDeclaration.MissingNamespace"/>
    <exclude name="PSR1.Methods.CamelCapsMethodName"/>
    <exclude name="Squiz.Classes.ValidClassName"/>
  </rule>
</ruleset>
